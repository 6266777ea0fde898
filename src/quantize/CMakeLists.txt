find_package(Eigen3 REQUIRED NO_MODULE)

graphkiln_library(quantize
  HOT "Grid|Histogram|Layer|Rounding|Compensation|Equalization|ChannelMaps|Noise|Calibrator|Matching|BiasCorrection")
target_include_directories(graphkiln_quantize SYSTEM PRIVATE ${EIGEN3_INCLUDE_DIRS})
