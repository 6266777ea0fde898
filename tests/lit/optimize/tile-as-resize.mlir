// RUN: graphkiln-opt --tile-as-resize %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>

// CHECK-LABEL: @pixels_and_rows(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.resize_nearest_neighbor({{.*}}) [half_pixel_centers = true]
func.func @pixels_and_rows(%x: tensor<?x2x1x2x1x2xf32, #n>) -> tensor<?x4x6x2xf32, #n> {
  %counts = lite.const dense<[1, 1, 2, 1, 3, 1]> : tensor<6xi32>
  %tiled = lite.tile(%x, %counts) : (tensor<?x2x1x2x1x2xf32, #n>, tensor<6xi32>) -> tensor<?x2x2x2x3x2xf32, #n>
  %shape = lite.const dense<[-1, 4, 6, 2]> : tensor<4xi32>
  %y = lite.reshape(%tiled, %shape) : (tensor<?x2x2x2x3x2xf32, #n>, tensor<4xi32>) -> tensor<?x4x6x2xf32, #n>
  return %y : tensor<?x4x6x2xf32, #n>
}

// CHECK-LABEL: @rows(
// CHECK: lite.reshape(%arg0, {{.*}})
// CHECK: lite.resize_nearest_neighbor({{.*}}) [half_pixel_centers = true]
func.func @rows(%x: tensor<1x2x1x2x2xf32>) -> tensor<1x6x2x2xf32> {
  %shape = lite.const dense<[1, 2, 3, 2, 2]> : tensor<5xi32>
  %tiled = lite.broadcast_to(%x, %shape) : (tensor<1x2x1x2x2xf32>, tensor<5xi32>) -> tensor<1x2x3x2x2xf32>
  %shape2 = lite.const dense<[1, 6, 2, 2]> : tensor<4xi32>
  %y = lite.reshape(%tiled, %shape2) : (tensor<1x2x3x2x2xf32>, tensor<4xi32>) -> tensor<1x6x2x2xf32>
  return %y : tensor<1x6x2x2xf32>
}

// CHECK-LABEL: @whole_image(
// CHECK: lite.tile(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
func.func @whole_image(%x: tensor<1x1x2x2x2xf32>) -> tensor<1x4x2x2xf32> {
  %counts = lite.const dense<[1, 2, 1, 1, 1]> : tensor<5xi32>
  %tiled = lite.tile(%x, %counts) : (tensor<1x1x2x2x2xf32>, tensor<5xi32>) -> tensor<1x2x2x2x2xf32>
  %shape = lite.const dense<[1, 4, 2, 2]> : tensor<4xi32>
  %y = lite.reshape(%tiled, %shape) : (tensor<1x2x2x2x2xf32>, tensor<4xi32>) -> tensor<1x4x2x2xf32>
  return %y : tensor<1x4x2x2xf32>
}

// CHECK-LABEL: @channels(
// CHECK: lite.tile(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
func.func @channels(%x: tensor<1x2x2x2x1xf32>) -> tensor<1x2x2x4xf32> {
  %counts = lite.const dense<[1, 1, 1, 1, 2]> : tensor<5xi32>
  %tiled = lite.tile(%x, %counts) : (tensor<1x2x2x2x1xf32>, tensor<5xi32>) -> tensor<1x2x2x2x2xf32>
  %shape = lite.const dense<[1, 2, 2, 4]> : tensor<4xi32>
  %y = lite.reshape(%tiled, %shape) : (tensor<1x2x2x2x2xf32>, tensor<4xi32>) -> tensor<1x2x2x4xf32>
  return %y : tensor<1x2x2x4xf32>
}

// CHECK-LABEL: @across_rows(
// CHECK: lite.tile(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
func.func @across_rows(%x: tensor<1x3x1x2xf32>) -> tensor<1x2x3x2xf32> {
  %counts = lite.const dense<[1, 1, 2, 1]> : tensor<4xi32>
  %tiled = lite.tile(%x, %counts) : (tensor<1x3x1x2xf32>, tensor<4xi32>) -> tensor<1x3x2x2xf32>
  %shape = lite.const dense<[1, 2, 3, 2]> : tensor<4xi32>
  %y = lite.reshape(%tiled, %shape) : (tensor<1x3x2x2xf32>, tensor<4xi32>) -> tensor<1x2x3x2xf32>
  return %y : tensor<1x2x3x2xf32>
}

// CHECK-LABEL: @integers(
// CHECK: lite.tile(%arg0, {{.*}})
// CHECK: lite.reshape({{.*}})
func.func @integers(%x: tensor<1x2x1x2x2xi32>) -> tensor<1x4x2x2xi32> {
  %counts = lite.const dense<[1, 1, 2, 1, 1]> : tensor<5xi32>
  %tiled = lite.tile(%x, %counts) : (tensor<1x2x1x2x2xi32>, tensor<5xi32>) -> tensor<1x2x2x2x2xi32>
  %shape = lite.const dense<[1, 4, 2, 2]> : tensor<4xi32>
  %y = lite.reshape(%tiled, %shape) : (tensor<1x2x2x2x2xi32>, tensor<4xi32>) -> tensor<1x4x2x2xi32>
  return %y : tensor<1x4x2x2xi32>
}

// CHECK-LABEL: @two_enlargements(
// CHECK: lite.resize_nearest_neighbor(%arg0, {{.*}}) [half_pixel_centers = true]
func.func @two_enlargements(%x: tensor<1x2x2x1xf32>) -> tensor<1x4x6x1xf32> {
  %size = lite.const dense<[4, 2]> : tensor<2xi32>
  %tall = lite.resize_nearest_neighbor(%x, %size) [half_pixel_centers = true] : (tensor<1x2x2x1xf32>, tensor<2xi32>) -> tensor<1x4x2x1xf32>
  %size2 = lite.const dense<[4, 6]> : tensor<2xi32>
  %y = lite.resize_nearest_neighbor(%tall, %size2) [half_pixel_centers = true] : (tensor<1x4x2x1xf32>, tensor<2xi32>) -> tensor<1x4x6x1xf32>
  return %y : tensor<1x4x6x1xf32>
}

// CHECK-LABEL: @broken_factor(
// CHECK: lite.resize_nearest_neighbor(%arg0, {{.*}}) [half_pixel_centers = true]
// CHECK: lite.resize_nearest_neighbor({{.*}}) [half_pixel_centers = true]
func.func @broken_factor(%x: tensor<1x2x2x1xf32>) -> tensor<1x6x2x1xf32> {
  %size = lite.const dense<[3, 2]> : tensor<2xi32>
  %tall = lite.resize_nearest_neighbor(%x, %size) [half_pixel_centers = true] : (tensor<1x2x2x1xf32>, tensor<2xi32>) -> tensor<1x3x2x1xf32>
  %size2 = lite.const dense<[6, 2]> : tensor<2xi32>
  %y = lite.resize_nearest_neighbor(%tall, %size2) [half_pixel_centers = true] : (tensor<1x3x2x1xf32>, tensor<2xi32>) -> tensor<1x6x2x1xf32>
  return %y : tensor<1x6x2x1xf32>
}
