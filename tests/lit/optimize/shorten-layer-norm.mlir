// RUN: graphkiln-opt --shorten-layer-norm %s | %check-ops %s

// CHECK-LABEL: @keras(
// CHECK: lite.mean(%arg0, {{.*}}) [keep_dims = true]
// CHECK: lite.sub(%arg0, {{.*}})
// CHECK: lite.mul({{.*}}, %arg1)
// CHECK: lite.mul({{.*}})
// CHECK: lite.add({{.*}})
func.func @keras(%x: tensor<3x2xf32>, %r: tensor<3x1xf32>) -> tensor<3x2xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %axes) [keep_dims = true] : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %c = lite.const dense<[2.0, 3.0]> : tensor<2xf32>
  %factor = lite.mul(%r, %c) : (tensor<3x1xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %first = lite.mul(%x, %factor) : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %opposite = lite.neg(%mean) : (tensor<3x1xf32>) -> tensor<3x1xf32>
  %second = lite.mul(%opposite, %factor) : (tensor<3x1xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %c2 = lite.const dense<[0.5, 1.5]> : tensor<2xf32>
  %shift = lite.add(%second, %c2) : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %y = lite.add(%first, %shift) : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @without_gamma_and_beta(
// CHECK: lite.mean(%arg0, {{.*}}) [keep_dims = true]
// CHECK: lite.sub(%arg0, {{.*}})
// CHECK: lite.mul({{.*}}, %arg1)
func.func @without_gamma_and_beta(%x: tensor<3x2xf32>, %r: tensor<3x1xf32>) -> tensor<3x2xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %axes) [keep_dims = true] : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %first = lite.mul(%x, %r) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  %second = lite.mul(%mean, %r) : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %y = lite.sub(%first, %second) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @adds_the_mean(
// CHECK: lite.mean(%arg0, {{.*}}) [keep_dims = true]
// CHECK: lite.mul(%arg0, %arg1)
// CHECK: lite.mul({{.*}}, %arg1)
// CHECK: lite.add({{.*}})
func.func @adds_the_mean(%x: tensor<3x2xf32>, %r: tensor<3x1xf32>) -> tensor<3x2xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %axes) [keep_dims = true] : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %first = lite.mul(%x, %r) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  %second = lite.mul(%mean, %r) : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %y = lite.add(%first, %second) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @two_factors(
// CHECK: lite.mean(%arg0, {{.*}}) [keep_dims = true]
// CHECK: lite.mul(%arg0, %arg1)
// CHECK: lite.mul({{.*}}, %arg2)
// CHECK: lite.sub({{.*}})
func.func @two_factors(%x: tensor<3x2xf32>, %r: tensor<3x1xf32>, %s: tensor<3x1xf32>) -> tensor<3x2xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %axes) [keep_dims = true] : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %first = lite.mul(%x, %r) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  %second = lite.mul(%mean, %s) : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %y = lite.sub(%first, %second) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @shared_product(
// CHECK: lite.mean(%arg0, {{.*}}) [keep_dims = true]
// CHECK: lite.mul(%arg0, %arg1)
// CHECK: lite.mul({{.*}}, %arg1)
// CHECK: lite.sub({{.*}})
func.func @shared_product(%x: tensor<3x2xf32>, %r: tensor<3x1xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %axes) [keep_dims = true] : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %first = lite.mul(%x, %r) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  %second = lite.mul(%mean, %r) : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %y = lite.sub(%first, %second) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  return %y, %first : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @activation(
// CHECK: lite.mean(%arg0, {{.*}}) [keep_dims = true]
// CHECK: lite.mul(%arg0, %arg1)
// CHECK: lite.mul({{.*}}, %arg1)
// CHECK: lite.sub({{.*}}) [activation = relu]
func.func @activation(%x: tensor<3x2xf32>, %r: tensor<3x1xf32>) -> tensor<3x2xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %axes) [keep_dims = true] : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %first = lite.mul(%x, %r) : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  %second = lite.mul(%mean, %r) : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %y = lite.sub(%first, %second) [activation = relu] : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}
