graphkiln_library(optimize HOT "Weights.cpp")
