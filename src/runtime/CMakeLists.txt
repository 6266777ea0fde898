graphkiln_library(runtime HOT "Packing|PeakOrder|WinogradTile")
