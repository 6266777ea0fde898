// RUN: graphkiln-opt --recognize-l2-norm %s | %check-ops %s

// CHECK-LABEL: @rows(
// CHECK: lite.l2_normalization(%arg0)
func.func @rows(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %squares = lite.square(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %axes = lite.const dense<[-1]> : tensor<1xi32>
  %total = lite.sum(%squares, %axes) [keep_dims = true] : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %c = lite.const dense<1.0e-12> : tensor<f32>
  %bounded = lite.maximum(%total, %c) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %inverse = lite.rsqrt(%bounded) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %y = lite.mul(%x, %inverse) : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @columns(
// CHECK: lite.square(%arg0)
// CHECK: lite.sum({{.*}}) [keep_dims = true]
// CHECK: lite.maximum({{.*}})
// CHECK: lite.rsqrt({{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
func.func @columns(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %squares = lite.square(%x) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %axes = lite.const dense<[0]> : tensor<1xi32>
  %total = lite.sum(%squares, %axes) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<1x3xf32>
  %c = lite.const dense<1.0e-12> : tensor<f32>
  %bounded = lite.maximum(%total, %c) : (tensor<1x3xf32>, tensor<f32>) -> tensor<1x3xf32>
  %inverse = lite.rsqrt(%bounded) : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %y = lite.mul(%x, %inverse) : (tensor<3x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @drops_the_axis(
// CHECK: lite.square(%arg0)
// CHECK: lite.sum({{.*}})
// CHECK: lite.maximum({{.*}})
// CHECK: lite.rsqrt({{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
func.func @drops_the_axis(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %squares = lite.square(%x) : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %total = lite.sum(%squares, %axes) : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  %c = lite.const dense<1.0e-12> : tensor<f32>
  %bounded = lite.maximum(%total, %c) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  %inverse = lite.rsqrt(%bounded) : (tensor<3xf32>) -> tensor<3xf32>
  %y = lite.mul(%x, %inverse) : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  return %y : tensor<3x3xf32>
}

// CHECK-LABEL: @other_bound(
// CHECK: lite.square(%arg0)
// CHECK: lite.sum({{.*}}) [keep_dims = true]
// CHECK: lite.maximum({{.*}})
// CHECK: lite.rsqrt({{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
func.func @other_bound(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %squares = lite.square(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %total = lite.sum(%squares, %axes) [keep_dims = true] : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<2x1xf32>
  %c = lite.const dense<1.0e-7> : tensor<f32>
  %bounded = lite.maximum(%total, %c) : (tensor<2x1xf32>, tensor<f32>) -> tensor<2x1xf32>
  %inverse = lite.rsqrt(%bounded) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %y = lite.mul(%x, %inverse) : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// CHECK-LABEL: @rank_five(
// CHECK: lite.square(%arg0)
// CHECK: lite.sum({{.*}}) [keep_dims = true]
// CHECK: lite.maximum({{.*}})
// CHECK: lite.rsqrt({{.*}})
// CHECK: lite.mul(%arg0, {{.*}})
func.func @rank_five(%x: tensor<1x1x1x2x3xf32>) -> tensor<1x1x1x2x3xf32> {
  %squares = lite.square(%x) : (tensor<1x1x1x2x3xf32>) -> tensor<1x1x1x2x3xf32>
  %axes = lite.const dense<[4]> : tensor<1xi32>
  %total = lite.sum(%squares, %axes) [keep_dims = true] : (tensor<1x1x1x2x3xf32>, tensor<1xi32>) -> tensor<1x1x1x2x1xf32>
  %c = lite.const dense<1.0e-12> : tensor<f32>
  %bounded = lite.maximum(%total, %c) : (tensor<1x1x1x2x1xf32>, tensor<f32>) -> tensor<1x1x1x2x1xf32>
  %inverse = lite.rsqrt(%bounded) : (tensor<1x1x1x2x1xf32>) -> tensor<1x1x1x2x1xf32>
  %y = lite.mul(%x, %inverse) : (tensor<1x1x1x2x3xf32>, tensor<1x1x1x2x1xf32>) -> tensor<1x1x1x2x3xf32>
  return %y : tensor<1x1x1x2x3xf32>
}
