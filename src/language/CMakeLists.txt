graphkiln_library(language HOT "Forward|Linear|Smoothing|Divergence|Writing")
