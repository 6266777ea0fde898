// RUN: graphkiln-opt --drop-index-wrap %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>

// CHECK-LABEL: @positions(
// CHECK: lite.shape(%arg0)
// CHECK: lite.reshape({{.*}})
// CHECK: lite.range({{.*}})
func.func @positions(%x: tensor<?xf32, #n>) -> tensor<?xi32, #n> {
  %size = lite.shape(%x) : (tensor<?xf32, #n>) -> tensor<1xi32>
  %shape = lite.const dense<> : tensor<0xi32>
  %count = lite.reshape(%size, %shape) : (tensor<1xi32>, tensor<0xi32>) -> tensor<i32>
  %start = lite.const dense<0> : tensor<i32>
  %step = lite.const dense<1> : tensor<i32>
  %i = lite.range(%start, %count, %step) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32, #n>
  %negative = lite.less(%i, %start) : (tensor<?xi32, #n>, tensor<i32>) -> tensor<?xi1, #n>
  %c = lite.const dense<9> : tensor<i32>
  %wrapped = lite.add(%i, %c) : (tensor<?xi32, #n>, tensor<i32>) -> tensor<?xi32, #n>
  %y = lite.select_v2(%negative, %wrapped, %i) : (tensor<?xi1, #n>, tensor<?xi32, #n>, tensor<?xi32, #n>) -> tensor<?xi32, #n>
  return %y : tensor<?xi32, #n>
}

// CHECK-LABEL: @from_bytes(
// CHECK: lite.cast(%arg0)
func.func @from_bytes(%x: tensor<4xui8>) -> tensor<4xi32> {
  %i = lite.cast(%x) : (tensor<4xui8>) -> tensor<4xi32>
  %c = lite.const dense<0> : tensor<i32>
  %negative = lite.less(%i, %c) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi1>
  %c2 = lite.const dense<9> : tensor<i32>
  %wrapped = lite.add(%i, %c2) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %y = lite.select_v2(%negative, %wrapped, %i) : (tensor<4xi1>, tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// CHECK-LABEL: @from_outside(
// CHECK: lite.less(%arg0, {{.*}})
// CHECK: lite.add(%arg0, {{.*}})
// CHECK: lite.select_v2({{.*}}, %arg0)
func.func @from_outside(%i: tensor<4xi32>) -> tensor<4xi32> {
  %c = lite.const dense<0> : tensor<i32>
  %negative = lite.less(%i, %c) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi1>
  %c2 = lite.const dense<9> : tensor<i32>
  %wrapped = lite.add(%i, %c2) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %y = lite.select_v2(%negative, %wrapped, %i) : (tensor<4xi1>, tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// CHECK-LABEL: @counts_down(
// CHECK: lite.shape(%arg0)
// CHECK: lite.reshape({{.*}})
// CHECK: lite.range({{.*}})
// CHECK: lite.less({{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.select_v2({{.*}})
func.func @counts_down(%x: tensor<?xf32, #n>) -> tensor<?xi32> {
  %size = lite.shape(%x) : (tensor<?xf32, #n>) -> tensor<1xi32>
  %shape = lite.const dense<> : tensor<0xi32>
  %count = lite.reshape(%size, %shape) : (tensor<1xi32>, tensor<0xi32>) -> tensor<i32>
  %limit = lite.const dense<-3> : tensor<i32>
  %step = lite.const dense<-1> : tensor<i32>
  %i = lite.range(%count, %limit, %step) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
  %c = lite.const dense<0> : tensor<i32>
  %negative = lite.less(%i, %c) : (tensor<?xi32>, tensor<i32>) -> tensor<?xi1>
  %c2 = lite.const dense<9> : tensor<i32>
  %wrapped = lite.add(%i, %c2) : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  %y = lite.select_v2(%negative, %wrapped, %i) : (tensor<?xi1>, tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// CHECK-LABEL: @cast_may_wrap_around(
// CHECK: lite.cast(%arg0)
// CHECK: lite.less({{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.select_v2({{.*}})
func.func @cast_may_wrap_around(%x: tensor<4xui32>) -> tensor<4xi32> {
  %i = lite.cast(%x) : (tensor<4xui32>) -> tensor<4xi32>
  %c = lite.const dense<0> : tensor<i32>
  %negative = lite.less(%i, %c) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi1>
  %c2 = lite.const dense<9> : tensor<i32>
  %wrapped = lite.add(%i, %c2) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %y = lite.select_v2(%negative, %wrapped, %i) : (tensor<4xi1>, tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}

// CHECK-LABEL: @other_bound(
// CHECK: lite.cast(%arg0)
// CHECK: lite.less({{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.select_v2({{.*}})
func.func @other_bound(%x: tensor<4xui8>) -> tensor<4xi32> {
  %i = lite.cast(%x) : (tensor<4xui8>) -> tensor<4xi32>
  %c = lite.const dense<2> : tensor<i32>
  %small = lite.less(%i, %c) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi1>
  %c2 = lite.const dense<9> : tensor<i32>
  %wrapped = lite.add(%i, %c2) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %y = lite.select_v2(%small, %wrapped, %i) : (tensor<4xi1>, tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
