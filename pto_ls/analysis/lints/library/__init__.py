"""What the pto-isa library lacks, and would refuse with a C++ template error."""
