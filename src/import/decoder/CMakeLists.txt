graphkiln_library(decoder HOT "Weights")
