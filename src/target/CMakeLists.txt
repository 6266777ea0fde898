graphkiln_library(target HOT "Packing|PeakOrder")
