// RUN: graphkiln-opt --recognize-mean %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>

// CHECK-LABEL: @quotient(
// CHECK: lite.mean(%arg0, {{.*}})
func.func @quotient(%x: tensor<?x4x3xf32, #n>) -> tensor<?xf32, #n> {
  %axes = lite.const dense<[1, 2]> : tensor<2xi32>
  %total = lite.sum(%x, %axes) : (tensor<?x4x3xf32, #n>, tensor<2xi32>) -> tensor<?xf32, #n>
  %c = lite.const dense<12.0> : tensor<f32>
  %y = lite.div(%total, %c) : (tensor<?xf32, #n>, tensor<f32>) -> tensor<?xf32, #n>
  return %y : tensor<?xf32, #n>
}

// CHECK-LABEL: @other_divisor(
// CHECK: lite.sum(%arg0, {{.*}})
// CHECK: lite.div({{.*}})
func.func @other_divisor(%x: tensor<4x3xf32>) -> tensor<4xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %total = lite.sum(%x, %axes) : (tensor<4x3xf32>, tensor<1xi32>) -> tensor<4xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.div(%total, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @dynamic_count(
// CHECK: lite.sum(%arg0, {{.*}})
// CHECK: lite.div({{.*}})
func.func @dynamic_count(%x: tensor<4x?xf32, #n>) -> tensor<4xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %total = lite.sum(%x, %axes) : (tensor<4x?xf32, #n>, tensor<1xi32>) -> tensor<4xf32>
  %c = lite.const dense<2.0> : tensor<f32>
  %y = lite.div(%total, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// CHECK-LABEL: @shared_sum(
// CHECK: lite.sum(%arg0, {{.*}})
// CHECK: lite.div({{.*}})
func.func @shared_sum(%x: tensor<4x3xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %total = lite.sum(%x, %axes) : (tensor<4x3xf32>, tensor<1xi32>) -> tensor<4xf32>
  %c = lite.const dense<3.0> : tensor<f32>
  %y = lite.div(%total, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %y, %total : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @rounded(
// CHECK: lite.sum(%arg0, {{.*}})
// CHECK: lite.div({{.*}})
// CHECK: lite.floor({{.*}})
func.func @rounded(%x: tensor<4x3xf32>) -> tensor<4xf32> {
  %axes = lite.const dense<[1]> : tensor<1xi32>
  %total = lite.sum(%x, %axes) : (tensor<4x3xf32>, tensor<1xi32>) -> tensor<4xf32>
  %c = lite.const dense<3.0> : tensor<f32>
  %mean = lite.div(%total, %c) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %y = lite.floor(%mean) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
