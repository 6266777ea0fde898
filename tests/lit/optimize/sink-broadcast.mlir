// RUN: graphkiln-opt --sink-broadcast %s | %check-ops %s

!q = !quant.uniform<i8:f32, 0.25:3>

// CHECK-LABEL: @attention_mask(
// CHECK: lite.cast(%arg0)
// CHECK: lite.sub({{.*}})
// CHECK: lite.broadcast_to({{.*}})
func.func @attention_mask(%mask: tensor<1x3xi32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %rows = lite.broadcast_to(%mask, %shape) : (tensor<1x3xi32>, tensor<2xi32>) -> tensor<2x3xi32>
  %open = lite.cast(%rows) : (tensor<2x3xi32>) -> tensor<2x3xf32>
  %c = lite.const dense<1.0> : tensor<f32>
  %y = lite.sub(%c, %open) : (tensor<f32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @other_reader(
// CHECK: lite.broadcast_to(%arg0, {{.*}})
// CHECK: lite.abs({{.*}})
func.func @other_reader(%x: tensor<1x3xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>) {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %rows = lite.broadcast_to(%x, %shape) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.abs(%rows) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y, %rows : tensor<2x3xf32>, tensor<2x3xf32>
}

// CHECK-LABEL: @larger_operand(
// CHECK: lite.broadcast_to(%arg0, {{.*}})
// CHECK: lite.add({{.*}}, %arg1)
func.func @larger_operand(%x: tensor<1x3xf32>, %z: tensor<2x1xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %rows = lite.broadcast_to(%x, %shape) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.add(%rows, %z) : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @type_without_a_kernel(
// CHECK: lite.broadcast_to(%arg0, {{.*}})
// CHECK: lite.cast({{.*}})
func.func @type_without_a_kernel(%x: tensor<1x3xf32>) -> tensor<2x3xf16> {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %rows = lite.broadcast_to(%x, %shape) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.cast(%rows) : (tensor<2x3xf32>) -> tensor<2x3xf16>
  return %y : tensor<2x3xf16>
}

// CHECK-LABEL: @quantized(
// CHECK: lite.broadcast_to(%arg0, {{.*}})
// CHECK: lite.quantize({{.*}})
func.func @quantized(%x: tensor<1x3xf32>) -> tensor<2x3x!q> {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %rows = lite.broadcast_to(%x, %shape) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.quantize(%rows) : (tensor<2x3xf32>) -> tensor<2x3x!q>
  return %y : tensor<2x3x!q>
}

// CHECK-LABEL: @not_elementwise(
// CHECK: lite.broadcast_to(%arg0, {{.*}})
// CHECK: lite.softmax({{.*}})
func.func @not_elementwise(%x: tensor<1x1xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %rows = lite.broadcast_to(%x, %shape) : (tensor<1x1xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.softmax(%rows) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @repeated_alike(
// CHECK: lite.add(%arg0, %arg1)
// CHECK: lite.broadcast_to({{.*}})
func.func @repeated_alike(%a: tensor<1x3xf32>, %b: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %shape = lite.const dense<[2, 3]> : tensor<2xi32>
  %first = lite.broadcast_to(%a, %shape) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %second = lite.broadcast_to(%b, %shape) : (tensor<1x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %y = lite.add(%first, %second) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
