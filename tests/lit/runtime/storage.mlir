// RUN: graphkiln-opt --store-result %s | FileCheck %s --check-prefix=STORE
// RUN: graphkiln-opt --dequantize-weights %s | FileCheck %s --check-prefix=WEIGHTS
// RUN: graphkiln-opt --widen-bias %s | FileCheck %s --check-prefix=BIAS
// RUN: graphkiln-opt --compute-in-float %s | FileCheck %s --check-prefix=FLOAT
// RUN: graphkiln-opt --narrow-parameters %s | FileCheck %s --check-prefix=NARROW

!q8 = !quant.uniform<i8:f32, 0.5>
!shifted = !quant.uniform<i8:f32, 0.5:3>
!q16 = !quant.uniform<i16:f32, 0.5>
!row = tensor<1x2xf32>
!row16 = tensor<1x2x!q16>

// STORE-LABEL: @decoded
// STORE: lite.const dense<[5.000000e-01, 1.000000e+00]> : tensor<2xf32>
// STORE-NEXT: lite.dequantize(%arg0)
// FLOAT-LABEL: @decoded
// FLOAT-NOT: lite.quantize
func.func @decoded(%x: tensor<2x!q8>) -> (tensor<2xf32>, tensor<2xf32>) {
  %c = lite.const dense<[1, 2]> : tensor<2xi8> as tensor<2x!q8>
  %0 = lite.dequantize(%c) : (tensor<2x!q8>) -> tensor<2xf32>
  %1 = lite.dequantize(%x) : (tensor<2x!q8>) -> tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}

// WEIGHTS-LABEL: @hybrid
// WEIGHTS: %[[W:.*]] = lite.dequantize(%arg1)
// WEIGHTS: lite.fully_connected(%arg0, %[[W]],
// WEIGHTS-NEXT: lite.fully_connected(%arg0, %arg2,
// FLOAT-LABEL: @hybrid
// FLOAT-NOT: lite.dequantize
func.func @hybrid(%x: !row, %w: tensor<2x2x!q8>, %shifted: tensor<2x2x!shifted>) -> (!row, !row) {
  %none = lite.none() : () -> none
  %0 = lite.fully_connected(%x, %w, %none) : (!row, tensor<2x2x!q8>, none) -> !row
  %1 = lite.fully_connected(%x, %shifted, %none) : (!row, tensor<2x2x!shifted>, none) -> !row
  return %0, %1 : !row, !row
}

// FLOAT-LABEL: @quantized
// FLOAT: %[[X:.*]] = lite.dequantize(%arg0)
// FLOAT: %[[Y:.*]] = lite.exp(%[[X]]) : (tensor<2xf32>) -> tensor<2xf32>
// FLOAT: lite.quantize(%[[Y]])
// FLOAT: %[[Z:.*]] = lite.dequantize(%arg0)
// FLOAT-NEXT: lite.quantize(%[[Z]]) {{.*}}i16
func.func @quantized(%x: tensor<2x!q8>) -> (tensor<2x!q8>, tensor<2x!q16>) {
  %0 = lite.exp(%x) : (tensor<2x!q8>) -> tensor<2x!q8>
  %1 = lite.quantize(%x) : (tensor<2x!q8>) -> tensor<2x!q16>
  return %0, %1 : tensor<2x!q8>, tensor<2x!q16>
}

// BIAS-LABEL: @declared_bias
// BIAS: lite.fully_connected({{[^[]*}} : ({{.*}}, tensor<2xi64>)
// BIAS: lite.fully_connected(%arg0, %arg1, %arg2) [quantized_bias_type = int32]
// WEIGHTS-LABEL: @declared_bias
// WEIGHTS-NOT: lite.dequantize
func.func @declared_bias(%x: !row16, %w: tensor<2x2x!q8>, %computed: tensor<2xi32>) -> (!row16, !row16) {
  %b = lite.const dense<[1, 2]> : tensor<2xi32>
  %0 = lite.fully_connected(%x, %w, %b) [quantized_bias_type = int32] : (!row16, tensor<2x2x!q8>, tensor<2xi32>) -> !row16
  %1 = lite.fully_connected(%x, %w, %computed) [quantized_bias_type = int32] : (!row16, tensor<2x2x!q8>, tensor<2xi32>) -> !row16
  return %0, %1 : !row16, !row16
}

// NARROW-LABEL: @indices
// NARROW: lite.gather({{.*}} tensor<1xi32>)
// NARROW-COUNT-2: lite.gather({{.*}} tensor<1xi64>)
func.func @indices(%x: tensor<?xf32>, %computed: tensor<1xi64>) -> (tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) {
  %small = lite.const dense<1> : tensor<1xi64>
  %large = lite.const dense<4294967296> : tensor<1xi64>
  %0 = lite.gather(%x, %small) : (tensor<?xf32>, tensor<1xi64>) -> tensor<1xf32>
  %1 = lite.gather(%x, %large) : (tensor<?xf32>, tensor<1xi64>) -> tensor<1xf32>
  %2 = lite.gather(%x, %computed) : (tensor<?xf32>, tensor<1xi64>) -> tensor<1xf32>
  return %0, %1, %2 : tensor<1xf32>, tensor<1xf32>, tensor<1xf32>
}
