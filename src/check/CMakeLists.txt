graphkiln_library(check HOT "Jitter")
