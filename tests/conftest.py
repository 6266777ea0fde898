import os

# TensorFlow would choose by the processor, and oneDNN's kernels take other cases than its own.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
