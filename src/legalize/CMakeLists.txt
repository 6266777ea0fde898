graphkiln_library(legalize)
