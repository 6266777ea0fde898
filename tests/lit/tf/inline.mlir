// RUN: graphkiln-opt --tf-inline --tf-prune %s | FileCheck %s

!t = !tf.edge
!c = !tf.control

// The body waits for what the call waited for, and its unread node goes.
// CHECK-LABEL: @main
// CHECK-NEXT: %[[FIRST:.*]] = tf.node "NoOp"
// CHECK-NEXT: %[[Y:.*]]:2 = tf.node "Tanh"(%arg0, %[[FIRST]])
// CHECK-NEXT: return %[[Y]]#0
// CHECK-NOT: func
func.func @main(%x: !t) -> !t {
  %first = tf.node "NoOp"() {} : () -> !c
  %y:2 = tf.node "PartitionedCall"(%x, %first) {f = @callee} : (!t, !c) -> (!t, !c)
  return %y#0 : !t
}
func.func private @callee(%x: !t) -> !t {
  %unread:2 = tf.node "Exp"(%x) {} : (!t) -> (!t, !c)
  %y:2 = tf.node "Tanh"(%x) {} : (!t) -> (!t, !c)
  return %y#0 : !t
}
