"""What compiled code is built from: the disk cache, SIMD vectors and row primitives."""
