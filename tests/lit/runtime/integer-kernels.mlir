// RUN: graphkiln-opt --raise-rank-first --widen-softmax --saturate-quantize %s | FileCheck %s

!q = !quant.uniform<i8:f32, 0.5>
!wide = !quant.uniform<i16:f32, 0.5>
!p = !quant.uniform<i8:f32, 3.906250e-03:-128>

// CHECK-LABEL: @adds_an_axis(
// CHECK: %[[X:.*]] = lite.reshape(%arg0
// CHECK: lite.sub(%{{.*}}, %[[X]])
func.func @adds_an_axis(%x: tensor<4x!q>) -> tensor<1x4x!q> {
  %c = lite.const dense<3> : tensor<1x1xi8> as tensor<1x1x!q>
  %y = lite.sub(%c, %x) : (tensor<1x1x!q>, tensor<4x!q>) -> tensor<1x4x!q>
  return %y : tensor<1x4x!q>
}

// CHECK-LABEL: @keeps_its_axes(
// CHECK-NOT: lite.reshape
func.func @keeps_its_axes(%x: tensor<4x!q>, %w: tensor<4x!wide>) -> (tensor<4x!q>, tensor<1x4x!q>, tensor<1x4x!wide>) {
  %low = lite.const dense<3> : tensor<1xi8> as tensor<1x!q>
  %a = lite.add(%x, %low) : (tensor<4x!q>, tensor<1x!q>) -> tensor<4x!q>
  %several = lite.const dense<3> : tensor<1x4xi8> as tensor<1x4x!q>
  %b = lite.add(%x, %several) : (tensor<4x!q>, tensor<1x4x!q>) -> tensor<1x4x!q>
  %wide = lite.const dense<3> : tensor<1x1xi16> as tensor<1x1x!wide>
  %c = lite.add(%w, %wide) : (tensor<4x!wide>, tensor<1x1x!wide>) -> tensor<1x4x!wide>
  return %a, %b, %c : tensor<4x!q>, tensor<1x4x!q>, tensor<1x4x!wide>
}

// CHECK-LABEL: @softmaxes(
// CHECK: lite.softmax(%arg0) {{.*}} -> tensor<512x!quant.uniform<i16
// CHECK: lite.quantize
// CHECK: lite.softmax(%arg1) {{.*}} -> tensor<511x!quant.uniform<i8
func.func @softmaxes(%x: tensor<512x!q>, %narrow: tensor<511x!q>) -> (tensor<512x!p>, tensor<511x!p>) {
  %y = lite.softmax(%x) : (tensor<512x!q>) -> tensor<512x!p>
  %z = lite.softmax(%narrow) : (tensor<511x!q>) -> tensor<511x!p>
  return %y, %z : tensor<512x!p>, tensor<511x!p>
}

// CHECK-LABEL: @added_mask(
// CHECK: lite.maximum
// CHECK-NOT: lite.minimum
func.func @added_mask(%x: tensor<4x!q>, %mask: tensor<4xf32>) -> tensor<4x!q> {
  %scores = lite.dequantize(%x) : (tensor<4x!q>) -> tensor<4xf32>
  %sum = lite.add(%scores, %mask) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %y = lite.quantize(%sum) : (tensor<4xf32>) -> tensor<4x!q>
  return %y : tensor<4x!q>
}

// CHECK-LABEL: @ordinary_numbers(
// CHECK-NOT: lite.m{{..}}imum
func.func @ordinary_numbers(%x: tensor<4xf32>) -> (tensor<4x!q>, tensor<4x!q>) {
  %y = lite.quantize(%x) : (tensor<4xf32>) -> tensor<4x!q>
  %epsilon = lite.const dense<1.0e-5> : tensor<f32>
  %guarded = lite.add(%x, %epsilon) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %root = lite.rsqrt(%guarded) : (tensor<4xf32>) -> tensor<4xf32>
  %z = lite.quantize(%root) : (tensor<4xf32>) -> tensor<4x!q>
  return %y, %z : tensor<4x!q>, tensor<4x!q>
}
