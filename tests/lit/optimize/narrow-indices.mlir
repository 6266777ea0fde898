// RUN: graphkiln-opt --narrow-indices %s | %check-ops %s

#n = #lite.dims<[1, 1, 1]>

// CHECK-LABEL: @sizes(
// CHECK: lite.shape(%arg0) : {{.*}} -> tensor<2xi32>
// CHECK: lite.mul({{.*}}) : {{.*}} -> tensor<2xi32>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<2xi32>
func.func @sizes(%x: tensor<?x2xf32, #n>) -> tensor<2xi32> {
  %size = lite.shape(%x) [out_type = int64] : (tensor<?x2xf32, #n>) -> tensor<2xi64>
  %c = lite.const dense<[1, 2]> : tensor<2xi64>
  %twice = lite.mul(%size, %c) : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
  %y = lite.cast(%twice) : (tensor<2xi64>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// CHECK-LABEL: @positions(
// CHECK: lite.shape(%arg0) : {{.*}} -> tensor<1xi32>
// CHECK: lite.reshape({{.*}}) : {{.*}} -> tensor<i32>
// CHECK: lite.range({{.*}}) : {{.*}} -> tensor<?xi32{{.*}}>
// CHECK: lite.gather(%arg0, {{.*}}) : {{.*}} -> tensor<?xf32{{.*}}>
func.func @positions(%x: tensor<?xf32, #n>) -> tensor<?xf32, #n> {
  %size = lite.shape(%x) [out_type = int64] : (tensor<?xf32, #n>) -> tensor<1xi64>
  %shape = lite.const dense<> : tensor<0xi32>
  %count = lite.reshape(%size, %shape) : (tensor<1xi64>, tensor<0xi32>) -> tensor<i64>
  %start = lite.const dense<0> : tensor<i64>
  %step = lite.const dense<1> : tensor<i64>
  %i = lite.range(%start, %count, %step) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64, #n>
  %y = lite.gather(%x, %i) : (tensor<?xf32, #n>, tensor<?xi64, #n>) -> tensor<?xf32, #n>
  return %y : tensor<?xf32, #n>
}

// CHECK-LABEL: @best_class(
// CHECK: lite.arg_max(%arg0, {{.*}}) : {{.*}} -> tensor<2xi32>
// CHECK: lite.gather(%arg1, {{.*}}) : {{.*}} -> tensor<2xf32>
func.func @best_class(%x: tensor<2x3xf32>, %table: tensor<3xf32>) -> tensor<2xf32> {
  %axis = lite.const dense<1> : tensor<i32>
  %i = lite.arg_max(%x, %axis) [output_type = int64] : (tensor<2x3xf32>, tensor<i32>) -> tensor<2xi64>
  %y = lite.gather(%table, %i) : (tensor<3xf32>, tensor<2xi64>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @size_after_a_stride(
// CHECK: lite.shape(%arg0) : {{.*}} -> tensor<1xi32>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<1xi32>
// CHECK: lite.sub({{.*}}) : {{.*}} -> tensor<1xi32>
// CHECK: lite.less({{.*}}) : {{.*}} -> tensor<1xi1>
func.func @size_after_a_stride(%x: tensor<?xf32, #n>) -> tensor<1xi1> {
  %size = lite.shape(%x) : (tensor<?xf32, #n>) -> tensor<1xi32>
  %wide = lite.cast(%size) : (tensor<1xi32>) -> tensor<1xi64>
  %c = lite.const dense<1> : tensor<i64>
  %rest = lite.sub(%wide, %c) : (tensor<1xi64>, tensor<i64>) -> tensor<1xi64>
  %c2 = lite.const dense<2> : tensor<i64>
  %y = lite.less(%rest, %c2) : (tensor<1xi64>, tensor<i64>) -> tensor<1xi1>
  return %y : tensor<1xi1>
}

// CHECK-LABEL: @int32_may_overflow(
// CHECK: lite.cast(%arg0) : {{.*}} -> tensor<2xi64>
// CHECK: lite.sub({{.*}}) : {{.*}} -> tensor<2xi64>
// CHECK: lite.less({{.*}}) : {{.*}} -> tensor<2xi1>
func.func @int32_may_overflow(%i: tensor<2xi32>) -> tensor<2xi1> {
  %wide = lite.cast(%i) : (tensor<2xi32>) -> tensor<2xi64>
  %c = lite.const dense<1> : tensor<i64>
  %rest = lite.sub(%wide, %c) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %c2 = lite.const dense<2> : tensor<i64>
  %y = lite.less(%rest, %c2) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi1>
  return %y : tensor<2xi1>
}

// CHECK-LABEL: @halved_first(
// CHECK: lite.div(%arg0, {{.*}}) : {{.*}} -> tensor<2xi32>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<2xi32>
// CHECK: lite.sub({{.*}}) : {{.*}} -> tensor<2xi32>
// CHECK: lite.less({{.*}}) : {{.*}} -> tensor<2xi1>
func.func @halved_first(%i: tensor<2xi32>) -> tensor<2xi1> {
  %c = lite.const dense<2> : tensor<i32>
  %half = lite.div(%i, %c) : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
  %wide = lite.cast(%half) : (tensor<2xi32>) -> tensor<2xi64>
  %c2 = lite.const dense<1> : tensor<i64>
  %rest = lite.sub(%wide, %c2) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %c3 = lite.const dense<2> : tensor<i64>
  %y = lite.less(%rest, %c3) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi1>
  return %y : tensor<2xi1>
}

// CHECK-LABEL: @divisor_may_be_negative(
// CHECK: lite.div(%arg0, {{.*}}) : {{.*}} -> tensor<2xi32>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<2xi64>
// CHECK: lite.sub({{.*}}) : {{.*}} -> tensor<2xi64>
// CHECK: lite.less({{.*}}) : {{.*}} -> tensor<2xi1>
func.func @divisor_may_be_negative(%i: tensor<2xi32>) -> tensor<2xi1> {
  %c = lite.const dense<[-1, 2]> : tensor<2xi32>
  %half = lite.div(%i, %c) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %wide = lite.cast(%half) : (tensor<2xi32>) -> tensor<2xi64>
  %c2 = lite.const dense<1> : tensor<i64>
  %rest = lite.sub(%wide, %c2) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %c3 = lite.const dense<2> : tensor<i64>
  %y = lite.less(%rest, %c3) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi1>
  return %y : tensor<2xi1>
}

// CHECK-LABEL: @largest_of_perhaps_none(
// CHECK: lite.cast(%arg0) : {{.*}} -> tensor<?xi64{{.*}}>
// CHECK: lite.reduce_max({{.*}}) : {{.*}} -> tensor<i64>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<f32>
func.func @largest_of_perhaps_none(%i: tensor<?xi32, #n>) -> tensor<f32> {
  %wide = lite.cast(%i) : (tensor<?xi32, #n>) -> tensor<?xi64, #n>
  %axes = lite.const dense<[0]> : tensor<1xi32>
  %top = lite.reduce_max(%wide, %axes) : (tensor<?xi64, #n>, tensor<1xi32>) -> tensor<i64>
  %y = lite.cast(%top) : (tensor<i64>) -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: @from_outside(
// CHECK: lite.mul(%arg0, {{.*}}) : {{.*}} -> tensor<2xi64>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<2xi32>
func.func @from_outside(%i: tensor<2xi64>) -> tensor<2xi32> {
  %c = lite.const dense<2> : tensor<i64>
  %twice = lite.mul(%i, %c) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %y = lite.cast(%twice) : (tensor<2xi64>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// CHECK-LABEL: @returned(
// CHECK: lite.shape(%arg0) [out_type = int64] : {{.*}} -> tensor<2xi64>
func.func @returned(%x: tensor<?x2xf32, #n>) -> tensor<2xi64> {
  %y = lite.shape(%x) [out_type = int64] : (tensor<?x2xf32, #n>) -> tensor<2xi64>
  return %y : tensor<2xi64>
}

// CHECK-LABEL: @large_constant(
// CHECK: lite.shape(%arg0) [out_type = int64] : {{.*}} -> tensor<2xi64>
// CHECK: lite.less({{.*}}) : {{.*}} -> tensor<2xi1>
func.func @large_constant(%x: tensor<?x2xf32, #n>) -> tensor<2xi1> {
  %size = lite.shape(%x) [out_type = int64] : (tensor<?x2xf32, #n>) -> tensor<2xi64>
  %c = lite.const dense<4294967296> : tensor<i64>
  %y = lite.less(%size, %c) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi1>
  return %y : tensor<2xi1>
}

// CHECK-LABEL: @product_may_overflow(
// CHECK: lite.shape(%arg0) [out_type = int64] : {{.*}} -> tensor<2xi64>
// CHECK: lite.mul({{.*}}) : {{.*}} -> tensor<2xi64>
// CHECK: lite.cast({{.*}}) : {{.*}} -> tensor<2xf32>
func.func @product_may_overflow(%x: tensor<?x2xf32, #n>) -> tensor<2xf32> {
  %size = lite.shape(%x) [out_type = int64] : (tensor<?x2xf32, #n>) -> tensor<2xi64>
  %c = lite.const dense<2000000000> : tensor<i64>
  %bytes = lite.mul(%size, %c) : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %y = lite.cast(%bytes) : (tensor<2xi64>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
