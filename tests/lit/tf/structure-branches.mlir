// RUN: not graphkiln-opt --split-input-file --tf-structure-branches %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=ERROR %s < %t

!t = !tf.edge
!c = !tf.control

// CHECK-LABEL: @main
// CHECK-NEXT: "If"(%arg1, %arg0) {else_branch = @[[ELSE:.*]], then_branch = @[[THEN:.*]]}
// CHECK: private @[[ELSE]]
// CHECK-NEXT: return %arg0
// CHECK: private @[[THEN]]
// CHECK-NEXT: "Tanh"(%arg0)
func.func @main(%x: !t, %p: !t) -> !t {
  %s:3 = tf.node "Switch"(%x, %p) {} : (!t, !t) -> (!t, !t, !c)
  %a:2 = tf.node "Tanh"(%s#1) {} : (!t) -> (!t, !c)
  %y:2 = tf.node "Merge"(%a#0, %s#0) {} : (!t, !t) -> (!t, !c)
  return %y#0 : !t
}

// -----

!t = !tf.edge
!c = !tf.control

// ERROR: (Merge) cannot be made structured
func.func @two_predicates(%x: !t, %p: !t, %q: !t) -> !t {
  %s:3 = tf.node "Switch"(%x, %p) {} : (!t, !t) -> (!t, !t, !c)
  %r:3 = tf.node "Switch"(%x, %q) {} : (!t, !t) -> (!t, !t, !c)
  %y:2 = tf.node "Merge"(%s#0, %r#1) {} : (!t, !t) -> (!t, !c)
  return %y#0 : !t
}
