// RUN: graphkiln-opt --gather-as-resize %s | %check-ops %s

// CHECK-LABEL: @rows(
// CHECK: lite.resize_nearest_neighbor(%arg0
func.func @rows(%x: tensor<1x2x2x2xf32>) -> tensor<1x4x2x2xf32> {
  %c = lite.const dense<[0, 0, 1, 1]> : tensor<4xi32>
  %gather = lite.gather(%x, %c) [axis = 1] : (tensor<1x2x2x2xf32>, tensor<4xi32>) -> tensor<1x4x2x2xf32>
  return %gather : tensor<1x4x2x2xf32>
}

// CHECK-LABEL: @columns(
// CHECK: lite.resize_nearest_neighbor(%arg0
func.func @columns(%x: tensor<1x2x2x2xf32>) -> tensor<1x2x6x2xf32> {
  %c = lite.const dense<[0, 0, 0, 1, 1, 1]> : tensor<6xi32>
  %gather = lite.gather(%x, %c) [axis = 2] : (tensor<1x2x2x2xf32>, tensor<6xi32>) -> tensor<1x2x6x2xf32>
  return %gather : tensor<1x2x6x2xf32>
}

// CHECK-LABEL: @channels(
// CHECK: lite.gather(
func.func @channels(%x: tensor<1x2x2x2xf32>) -> tensor<1x2x2x4xf32> {
  %c = lite.const dense<[0, 0, 1, 1]> : tensor<4xi32>
  %gather = lite.gather(%x, %c) [axis = 3] : (tensor<1x2x2x2xf32>, tensor<4xi32>) -> tensor<1x2x2x4xf32>
  return %gather : tensor<1x2x2x4xf32>
}

// CHECK-LABEL: @uneven(
// CHECK: lite.gather(
func.func @uneven(%x: tensor<1x2x2x2xf32>) -> tensor<1x4x2x2xf32> {
  %c = lite.const dense<[0, 0, 0, 1]> : tensor<4xi32>
  %gather = lite.gather(%x, %c) [axis = 1] : (tensor<1x2x2x2xf32>, tensor<4xi32>) -> tensor<1x4x2x2xf32>
  return %gather : tensor<1x4x2x2xf32>
}

// CHECK-LABEL: @a_part(
// CHECK: lite.gather(
func.func @a_part(%x: tensor<1x2x2x2xf32>) -> tensor<1x5x2x2xf32> {
  %c = lite.const dense<[0, 0, 1, 1, 1]> : tensor<5xi32>
  %gather = lite.gather(%x, %c) [axis = 1] : (tensor<1x2x2x2xf32>, tensor<5xi32>) -> tensor<1x5x2x2xf32>
  return %gather : tensor<1x5x2x2xf32>
}

// CHECK-LABEL: @no_image(
// CHECK: lite.gather(
func.func @no_image(%x: tensor<1x2x2xf32>) -> tensor<1x4x2xf32> {
  %c = lite.const dense<[0, 0, 1, 1]> : tensor<4xi32>
  %gather = lite.gather(%x, %c) [axis = 1] : (tensor<1x2x2xf32>, tensor<4xi32>) -> tensor<1x4x2xf32>
  return %gather : tensor<1x4x2xf32>
}

// CHECK-LABEL: @integers(
// CHECK: lite.gather(
func.func @integers(%x: tensor<1x2x2x2xi32>) -> tensor<1x4x2x2xi32> {
  %c = lite.const dense<[0, 0, 1, 1]> : tensor<4xi32>
  %gather = lite.gather(%x, %c) [axis = 1] : (tensor<1x2x2x2xi32>, tensor<4xi32>) -> tensor<1x4x2x2xi32>
  return %gather : tensor<1x4x2x2xi32>
}

// CHECK-LABEL: @open_width(
// CHECK: lite.gather(
func.func @open_width(%x: tensor<1x2x?x2xf32>) -> tensor<1x4x?x2xf32> {
  %c = lite.const dense<[0, 0, 1, 1]> : tensor<4xi32>
  %gather = lite.gather(%x, %c) [axis = 1] : (tensor<1x2x?x2xf32>, tensor<4xi32>) -> tensor<1x4x?x2xf32>
  return %gather : tensor<1x4x?x2xf32>
}
