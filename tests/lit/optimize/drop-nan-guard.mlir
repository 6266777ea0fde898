// RUN: graphkiln-opt --drop-nan-guard %s | %check-ops %s

// CHECK-LABEL: @no_mask(
// CHECK: lite.batch_matmul(%arg0, %arg1)
// CHECK: lite.softmax({{.*}})
func.func @no_mask(%q: tensor<2x2xf32>, %k: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scores = lite.batch_matmul(%q, %k) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %p = lite.softmax(%scores) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %failed = lite.not_equal(%p, %p) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
  %c = lite.const dense<0.0> : tensor<f32>
  %y = lite.select_v2(%failed, %c, %p) : (tensor<2x2xi1>, tensor<f32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @causal_mask(
// CHECK: lite.batch_matmul(%arg0, %arg1)
// CHECK: lite.add({{.*}})
// CHECK: lite.softmax({{.*}})
func.func @causal_mask(%q: tensor<2x2xf32>, %k: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scores = lite.batch_matmul(%q, %k) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %c = lite.const dense<"0x00000000000080FF0000000000000000"> : tensor<2x2xf32>
  %logits = lite.add(%scores, %c) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %p = lite.softmax(%logits) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %failed = lite.not_equal(%p, %p) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
  %c2 = lite.const dense<0.0> : tensor<f32>
  %y = lite.select_v2(%failed, %c2, %p) : (tensor<2x2xi1>, tensor<f32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @finite_mask(
// CHECK: lite.batch_matmul(%arg0, %arg1)
// CHECK: lite.select_v2(%arg2, {{.*}})
// CHECK: lite.add({{.*}})
// CHECK: lite.softmax({{.*}})
func.func @finite_mask(%q: tensor<2x2xf32>, %k: tensor<2x2xf32>, %open: tensor<2x2xi1>) -> tensor<2x2xf32> {
  %scores = lite.batch_matmul(%q, %k) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %c = lite.const dense<0.0> : tensor<f32>
  %c2 = lite.const dense<-3.4e38> : tensor<f32>
  %mask = lite.select_v2(%open, %c, %c2) : (tensor<2x2xi1>, tensor<f32>, tensor<f32>) -> tensor<2x2xf32>
  %logits = lite.add(%scores, %mask) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %p = lite.softmax(%logits) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %failed = lite.not_equal(%p, %p) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
  %y = lite.select_v2(%failed, %c, %p) : (tensor<2x2xi1>, tensor<f32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @infinite_mask(
// CHECK: lite.batch_matmul(%arg0, %arg1)
// CHECK: lite.select_v2(%arg2, {{.*}})
// CHECK: lite.softmax({{.*}})
// CHECK: lite.not_equal({{.*}})
// CHECK: lite.select_v2({{.*}})
func.func @infinite_mask(%q: tensor<2x2xf32>, %k: tensor<2x2xf32>, %open: tensor<2x1xi1>) -> tensor<2x2xf32> {
  %scores = lite.batch_matmul(%q, %k) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %c = lite.const dense<0xFF800000> : tensor<f32>
  %logits = lite.select_v2(%open, %scores, %c) : (tensor<2x1xi1>, tensor<2x2xf32>, tensor<f32>) -> tensor<2x2xf32>
  %p = lite.softmax(%logits) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %failed = lite.not_equal(%p, %p) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
  %c2 = lite.const dense<0.0> : tensor<f32>
  %y = lite.select_v2(%failed, %c2, %p) : (tensor<2x2xi1>, tensor<f32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @closed_row(
// CHECK: lite.batch_matmul(%arg0, %arg1)
// CHECK: lite.add({{.*}})
// CHECK: lite.softmax({{.*}})
// CHECK: lite.not_equal({{.*}})
// CHECK: lite.select_v2({{.*}})
func.func @closed_row(%q: tensor<2x2xf32>, %k: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scores = lite.batch_matmul(%q, %k) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %c = lite.const dense<"0x000080FF000080FF0000000000000000"> : tensor<2x2xf32>
  %logits = lite.add(%scores, %c) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %p = lite.softmax(%logits) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %failed = lite.not_equal(%p, %p) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
  %c2 = lite.const dense<0.0> : tensor<f32>
  %y = lite.select_v2(%failed, %c2, %p) : (tensor<2x2xi1>, tensor<f32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @mask_from_outside(
// CHECK: lite.batch_matmul(%arg0, %arg1)
// CHECK: lite.add({{.*}}, %arg2)
// CHECK: lite.softmax({{.*}})
// CHECK: lite.not_equal({{.*}})
// CHECK: lite.select_v2({{.*}})
func.func @mask_from_outside(%q: tensor<2x2xf32>, %k: tensor<2x2xf32>, %mask: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scores = lite.batch_matmul(%q, %k) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %logits = lite.add(%scores, %mask) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %p = lite.softmax(%logits) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %failed = lite.not_equal(%p, %p) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
  %c = lite.const dense<0.0> : tensor<f32>
  %y = lite.select_v2(%failed, %c, %p) : (tensor<2x2xi1>, tensor<f32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @logits_from_outside(
// CHECK: lite.softmax(%arg0)
// CHECK: lite.not_equal({{.*}})
// CHECK: lite.select_v2({{.*}})
func.func @logits_from_outside(%logits: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %p = lite.softmax(%logits) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %failed = lite.not_equal(%p, %p) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
  %c = lite.const dense<0.0> : tensor<f32>
  %y = lite.select_v2(%failed, %c, %p) : (tensor<2x2xi1>, tensor<f32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// CHECK-LABEL: @tests_another_value(
// CHECK: lite.batch_matmul(%arg0, %arg1)
// CHECK: lite.softmax({{.*}})
// CHECK: lite.not_equal({{.*}}, %arg0)
// CHECK: lite.select_v2({{.*}})
func.func @tests_another_value(%q: tensor<2x2xf32>, %k: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %scores = lite.batch_matmul(%q, %k) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %p = lite.softmax(%scores) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %failed = lite.not_equal(%p, %q) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
  %c = lite.const dense<0.0> : tensor<f32>
  %y = lite.select_v2(%failed, %c, %p) : (tensor<2x2xi1>, tensor<f32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
