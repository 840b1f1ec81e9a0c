"""Runs kernels of any level on NumPy. `launch.run_kernel` is the way in."""
