find_package(Eigen3 REQUIRED NO_MODULE)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)

graphkiln_library(quantize
  HOT "Grid|Histogram|Layer|Rounding|Compensation|Equalization|Noise|Calibrator|Matching|BiasCorrection|Resizing|ImageSamples"
  LINKS JPEG::JPEG PNG::PNG)
target_include_directories(graphkiln_quantize SYSTEM PRIVATE ${EIGEN3_INCLUDE_DIRS})
