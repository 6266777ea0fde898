// RUN: graphkiln-opt --share-sizes %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>
#m = #lite.dims<[1, 1, 2]>

// CHECK-LABEL: @one_size_from_two_tensors(
// CHECK: lite.shape(%arg0)
// CHECK: lite.gather({{.*}})
func.func @one_size_from_two_tensors(%a: tensor<?x2xf32, #n>, %b: tensor<3x?xf32, #n>) -> (tensor<i32>, tensor<i32>) {
  %first = lite.shape(%a) : (tensor<?x2xf32, #n>) -> tensor<2xi32>
  %second = lite.shape(%b) : (tensor<3x?xf32, #n>) -> tensor<2xi32>
  %index = lite.const dense<0> : tensor<i32>
  %y = lite.gather(%first, %index) : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  %index2 = lite.const dense<1> : tensor<i32>
  %z = lite.gather(%second, %index2) : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  return %y, %z : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @two_sizes(
// CHECK: lite.shape(%arg0)
// CHECK: lite.shape(%arg1)
// CHECK: lite.gather({{.*}})
// CHECK: lite.gather({{.*}})
func.func @two_sizes(%a: tensor<?x2xf32, #n>, %b: tensor<3x?xf32, #m>) -> (tensor<i32>, tensor<i32>) {
  %first = lite.shape(%a) : (tensor<?x2xf32, #n>) -> tensor<2xi32>
  %second = lite.shape(%b) : (tensor<3x?xf32, #m>) -> tensor<2xi32>
  %index = lite.const dense<0> : tensor<i32>
  %y = lite.gather(%first, %index) : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  %index2 = lite.const dense<1> : tensor<i32>
  %z = lite.gather(%second, %index2) : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  return %y, %z : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @scalar_and_vector(
// CHECK: lite.shape(%arg0)
// CHECK: lite.gather({{.*}})
// CHECK: lite.gather({{.*}})
func.func @scalar_and_vector(%a: tensor<?x2xf32, #n>) -> (tensor<i32>, tensor<1xi32>) {
  %size = lite.shape(%a) : (tensor<?x2xf32, #n>) -> tensor<2xi32>
  %index = lite.const dense<0> : tensor<i32>
  %y = lite.gather(%size, %index) : (tensor<2xi32>, tensor<i32>) -> tensor<i32>
  %index2 = lite.const dense<[0]> : tensor<1xi32>
  %z = lite.gather(%size, %index2) : (tensor<2xi32>, tensor<1xi32>) -> tensor<1xi32>
  return %y, %z : tensor<i32>, tensor<1xi32>
}

// CHECK-LABEL: @anonymous_sizes(
// CHECK: lite.shape(%arg0)
// CHECK: lite.shape(%arg1)
func.func @anonymous_sizes(%a: tensor<?xf32>, %b: tensor<?xf32>) -> (tensor<1xi32>, tensor<1xi32>) {
  %y = lite.shape(%a) : (tensor<?xf32>) -> tensor<1xi32>
  %z = lite.shape(%b) : (tensor<?xf32>) -> tensor<1xi32>
  return %y, %z : tensor<1xi32>, tensor<1xi32>
}
