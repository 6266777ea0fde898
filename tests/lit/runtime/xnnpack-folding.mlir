// RUN: graphkiln-opt --guard-xnnpack-folding %s | %check-ops %s

!v = tensor<2xf32>
!m = tensor<2x2xf32>
!q = tensor<2x!quant.uniform<i8:f32, 0.5>>
!deep = tensor<2x2x2x2x2x2x2xf32>

// CHECK-LABEL: @decoded_outputs(
// CHECK: %[[DECODED:.*]] = lite.dequantize(%{{[0-9]+}})
// CHECK-NEXT: %[[COMPUTED:.*]] = lite.dequantize(%arg0)
// CHECK-NEXT: %[[READ:.*]] = lite.neg(%[[DECODED]])
// CHECK-NEXT: %[[COPY:.*]] = lite.maximum(%[[DECODED]], %[[DECODED]])
// CHECK-NEXT: return %[[COPY]], %[[COMPUTED]], %[[READ]]
func.func @decoded_outputs(%x: !q) -> (!v, !v, !v) {
  %c = lite.const dense<[1, 2]> : tensor<2xi8> as !q
  %decoded = lite.dequantize(%c) : (!q) -> !v
  %computed = lite.dequantize(%x) : (!q) -> !v
  %read = lite.neg(%decoded) : (!v) -> !v
  return %decoded, %computed, %read : !v, !v, !v
}

// CHECK-LABEL: @shared_transpose(
// CHECK: %[[T:.*]] = lite.transpose(%arg0,
// CHECK-NEXT: %[[COPY:.*]] = lite.maximum(%[[T]], %[[T]])
// CHECK-NEXT: lite.batch_matmul(%[[T]], %[[COPY]])
// CHECK: %[[SCALED:.*]] = lite.mul(%[[T]],
// CHECK-NEXT: %[[OTHER:.*]] = lite.maximum(%[[T]], %[[T]])
// CHECK-NEXT: lite.batch_matmul(%[[SCALED]], %[[OTHER]])
func.func @shared_transpose(%x: !m) -> (!m, !m) {
  %order = lite.const dense<[1, 0]> : tensor<2xi32>
  %t = lite.transpose(%x, %order) : (!m, tensor<2xi32>) -> !m
  %0 = lite.batch_matmul(%t, %t) : (!m, !m) -> !m
  %one = lite.const dense<1.0> : tensor<f32>
  %scaled = lite.mul(%t, %one) : (!m, tensor<f32>) -> !m
  %1 = lite.batch_matmul(%scaled, %t) : (!m, !m) -> !m
  return %0, %1 : !m, !m
}

// CHECK-LABEL: @harmless_products(
// CHECK: %[[T:.*]] = lite.transpose(%arg0,
// CHECK-NEXT: lite.batch_matmul(%[[T]], %[[T]]) [adj_y = true]
// CHECK-NEXT: lite.batch_matmul(%arg0, %arg0)
// CHECK-NEXT: %[[BENT:.*]] = lite.tanh(%[[T]])
// CHECK-NEXT: lite.batch_matmul(%[[BENT]], %[[T]])
func.func @harmless_products(%x: !m) -> (!m, !m, !m) {
  %order = lite.const dense<[1, 0]> : tensor<2xi32>
  %t = lite.transpose(%x, %order) : (!m, tensor<2xi32>) -> !m
  %adjoint = lite.batch_matmul(%t, %t) [adj_y = true] : (!m, !m) -> !m
  %no_transpose = lite.batch_matmul(%x, %x) : (!m, !m) -> !m
  %bent = lite.tanh(%t) : (!m) -> !m
  %not_shared = lite.batch_matmul(%bent, %t) : (!m, !m) -> !m
  return %adjoint, %no_transpose, %not_shared : !m, !m, !m
}

// CHECK-LABEL: @zeros_that_broadcast(
// CHECK: %[[ZEROS:.*]] = lite.mul(%arg0,
// CHECK: %[[COPY:.*]] = lite.broadcast_to(%[[ZEROS]],
// CHECK-NEXT: lite.maximum(%[[COPY]], %arg1)
// CHECK-NEXT: lite.sub(%arg0, %arg0)
// CHECK-NEXT: %[[NEGATED:.*]] = lite.neg(%
// CHECK: %[[OTHER:.*]] = lite.broadcast_to(%[[NEGATED]],
// CHECK-NEXT: lite.minimum(%arg1, %[[OTHER]])
func.func @zeros_that_broadcast(%x: !m, %row: !v) -> (!m, !m) {
  %zero = lite.const dense<0.0> : tensor<f32>
  %zeros = lite.mul(%x, %zero) : (!m, tensor<f32>) -> !m
  %0 = lite.maximum(%zeros, %row) : (!m, !v) -> !m
  %difference = lite.sub(%x, %x) : (!m, !m) -> !m
  %negated = lite.neg(%difference) : (!m) -> !m
  %1 = lite.minimum(%row, %negated) : (!v, !m) -> !m
  return %0, %1 : !m, !m
}

// CHECK-LABEL: @harmless_zeros(
// CHECK-NEXT: %[[ZEROS:.*]] = lite.sub(%arg0, %arg0)
// CHECK-NEXT: lite.maximum(%[[ZEROS]], %arg0)
// CHECK-NEXT: %[[SUM:.*]] = lite.add(%[[ZEROS]], %arg1)
// CHECK-NEXT: lite.maximum(%[[SUM]], %arg1)
// CHECK-NEXT: %[[INTEGERS:.*]] = lite.sub(%arg2, %arg2)
// CHECK-NEXT: lite.maximum(%[[INTEGERS]], %arg3)
func.func @harmless_zeros(%x: !m, %row: !v, %i: tensor<2xi32>, %j: tensor<i32>) -> (!m, !m, tensor<2xi32>) {
  %zeros = lite.sub(%x, %x) : (!m, !m) -> !m
  %same_shape = lite.maximum(%zeros, %x) : (!m, !m) -> !m
  %sum = lite.add(%zeros, %row) : (!m, !v) -> !m
  %not_uniform = lite.maximum(%sum, %row) : (!m, !v) -> !m
  %integers = lite.sub(%i, %i) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %not_float = lite.maximum(%integers, %j) : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
  return %same_shape, %not_uniform, %not_float : !m, !m, tensor<2xi32>
}

// CHECK-LABEL: @roots(
// CHECK: %[[POWER:.*]] = lite.const dense<-5.0{{0*}}e-01>
// CHECK: lite.pow(%arg0, %[[POWER]])
// CHECK: %[[FLAT:.*]] = lite.reshape(%arg1,
// CHECK: %[[ROOTS:.*]] = lite.pow(%[[FLAT]], {{.*}} -> tensor<128xf32>
// CHECK: lite.reshape(%[[ROOTS]],
func.func @roots(%x: !v, %deep: !deep) -> (!v, !deep) {
  %0 = lite.rsqrt(%x) : (!v) -> !v
  %1 = lite.rsqrt(%deep) : (!deep) -> !deep
  return %0, %1 : !v, !deep
}

// CHECK-LABEL: @harmless_roots(
// CHECK: %[[GUARDED:.*]] = lite.add(%arg0,
// CHECK-NEXT: lite.rsqrt(%[[GUARDED]])
// CHECK-NEXT: lite.rsqrt(%arg1)
func.func @harmless_roots(%x: !v, %q: !q) -> (!v, !q) {
  %epsilon = lite.const dense<1.0e-5> : tensor<f32>
  %guarded = lite.add(%x, %epsilon) : (!v, tensor<f32>) -> !v
  %0 = lite.rsqrt(%guarded) : (!v) -> !v
  %1 = lite.rsqrt(%q) : (!q) -> !q
  return %0, %1 : !v, !q
}
