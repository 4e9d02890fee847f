import os

# The matrices are small, and spare BLAS threads would fight the other test processes for the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
