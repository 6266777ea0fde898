graphkiln_library(eval HOT "^kernels/")
