"""The queues between cube and vector cores: `lower`, `infer_split`, `repeat_scales`, `resolve`."""
