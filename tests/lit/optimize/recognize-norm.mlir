// RUN: graphkiln-opt --recognize-norm %s | %check-ops %s

// CHECK-LABEL: @one_pass_variance(
// CHECK: %[[M:.*]] = lite.mean(%arg0
// CHECK: %[[D:.*]] = lite.sub(%arg0, %[[M]])
// CHECK: lite.mul(%[[D]], %[[D]])
// CHECK: lite.mean(
// CHECK: lite.sub(
func.func @one_pass_variance(%x: tensor<3x3xf32>) -> (tensor<3x1xf32>, tensor<3x3xf32>) {
  %c = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %mul = lite.mul(%x, %x) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %mean2 = lite.mean(%mul, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %mul2 = lite.mul(%mean, %mean) : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %sub = lite.sub(%mean2, %mul2) [activation = relu] : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %sub2 = lite.sub(%x, %mean) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  return %sub, %sub2 : tensor<3x1xf32>, tensor<3x3xf32>
}

// CHECK-LABEL: @not_clamped(
// CHECK: lite.mean(
// CHECK: lite.mul(
// CHECK: lite.mean(
// CHECK: lite.mul(
// CHECK: lite.sub(
// CHECK: lite.sub(
func.func @not_clamped(%x: tensor<3x3xf32>) -> (tensor<3x1xf32>, tensor<3x3xf32>) {
  %c = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %mul = lite.mul(%x, %x) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %mean2 = lite.mean(%mul, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %mul2 = lite.mul(%mean, %mean) : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %sub = lite.sub(%mean2, %mul2) : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %sub2 = lite.sub(%x, %mean) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  return %sub, %sub2 : tensor<3x1xf32>, tensor<3x3xf32>
}

// CHECK-LABEL: @other_axes(
// CHECK: lite.mean(
// CHECK: lite.mul(
// CHECK: lite.mean(
// CHECK: lite.mul(
// CHECK: lite.sub(
// CHECK: lite.sub(
func.func @other_axes(%x: tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3x3xf32>) {
  %c = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %mul = lite.mul(%x, %x) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %c2 = lite.const dense<[0]> : tensor<1xi32>
  %mean2 = lite.mean(%mul, %c2) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<1x3xf32>
  %mul2 = lite.mul(%mean, %mean) : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %sub = lite.sub(%mean2, %mul2) [activation = relu] : (tensor<1x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  %sub2 = lite.sub(%x, %mean) : (tensor<3x3xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  return %sub, %sub2 : tensor<3x3xf32>, tensor<3x3xf32>
}

// CHECK-LABEL: @no_deviations(
// CHECK: lite.mean(
// CHECK: lite.mul(
// CHECK: lite.mean(
// CHECK: lite.mul(
// CHECK: lite.sub(
func.func @no_deviations(%x: tensor<3x3xf32>) -> tensor<3x1xf32> {
  %c = lite.const dense<[1]> : tensor<1xi32>
  %mean = lite.mean(%x, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %mul = lite.mul(%x, %x) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %mean2 = lite.mean(%mul, %c) [keep_dims = true] : (tensor<3x3xf32>, tensor<1xi32>) -> tensor<3x1xf32>
  %mul2 = lite.mul(%mean, %mean) : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  %sub = lite.sub(%mean2, %mul2) [activation = relu] : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xf32>
  return %sub : tensor<3x1xf32>
}

// CHECK-LABEL: @scaled_factor(
// CHECK: lite.exp(
// CHECK: %[[R:.*]] = lite.rsqrt(
// CHECK: %[[N:.*]] = lite.mul(%arg0, %[[R]])
// CHECK: lite.mul(%[[N]]
func.func @scaled_factor(%x: tensor<2x3xf32>, %v: tensor<2x1xf32>, %g: tensor<3xf32>) -> tensor<2x3xf32> {
  %exp = lite.exp(%v) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %rsqrt = lite.rsqrt(%exp) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %c = lite.const dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %mul = lite.mul(%rsqrt, %c) : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %mul2 = lite.mul(%x, %mul) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %mul2 : tensor<2x3xf32>
}

// CHECK-LABEL: @no_weights(
// CHECK: lite.exp(
// CHECK: %[[R:.*]] = lite.rsqrt(
// CHECK: %[[P:.*]] = lite.mul(%[[R]]
// CHECK: lite.mul(%arg0, %[[P]])
func.func @no_weights(%x: tensor<2x3xf32>, %v: tensor<2x1xf32>, %g: tensor<3xf32>) -> tensor<2x3xf32> {
  %exp = lite.exp(%v) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %rsqrt = lite.rsqrt(%exp) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %mul = lite.mul(%rsqrt, %g) : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %mul2 = lite.mul(%x, %mul) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %mul2 : tensor<2x3xf32>
}

// CHECK-LABEL: @smaller_product(
// CHECK: lite.exp(
// CHECK: %[[R:.*]] = lite.rsqrt(
// CHECK: %[[P:.*]] = lite.mul(%[[R]]
// CHECK: lite.mul(%arg0, %[[P]])
func.func @smaller_product(%x: tensor<4x2x3xf32>, %v: tensor<2x1xf32>, %g: tensor<3xf32>) -> tensor<4x2x3xf32> {
  %exp = lite.exp(%v) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %rsqrt = lite.rsqrt(%exp) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %c = lite.const dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %mul = lite.mul(%rsqrt, %c) : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %mul2 = lite.mul(%x, %mul) : (tensor<4x2x3xf32>, tensor<2x3xf32>) -> tensor<4x2x3xf32>
  return %mul2 : tensor<4x2x3xf32>
}

// CHECK-LABEL: @shared_product(
// CHECK: lite.exp(
// CHECK: %[[R:.*]] = lite.rsqrt(
// CHECK: %[[P:.*]] = lite.mul(%[[R]]
// CHECK: lite.mul(%arg0, %[[P]])
func.func @shared_product(%x: tensor<2x3xf32>, %v: tensor<2x1xf32>, %g: tensor<3xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>) {
  %exp = lite.exp(%v) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %rsqrt = lite.rsqrt(%exp) : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %c = lite.const dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %mul = lite.mul(%rsqrt, %c) : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %mul2 = lite.mul(%x, %mul) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %mul2, %mul : tensor<2x3xf32>, tensor<2x3xf32>
}
