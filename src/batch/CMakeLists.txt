graphkiln_library(batch)
