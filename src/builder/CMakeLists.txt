graphkiln_library(builder)
