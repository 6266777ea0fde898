graphkiln_library(quantize
  HOT "Grid|Histogram|Layer|Rounding|Compensation|Equalization|ChannelMaps|Noise|Calibrator|Matching|BiasCorrection")
