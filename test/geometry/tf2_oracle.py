"""Answer lookups with the C++ tf2 of ROS 1. Runs under the system's Python, with JSON on stdio.

It prints a line once it is ready, and then answers each line with a line.
In: a list of trees, each {"transforms": [[parent, child, stamp_ns, seven values, static]],
"lookups": [[target, source, stamp_ns]]}. Out: for each tree and lookup, seven values or null.
"""

import json
import sys

import rospy
import tf2_py
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3


def answers(tree):
    # The bindings pass a time as float seconds, which would round a Unix time to 238 ns.
    origin_ns = min(stamp_ns for _, _, stamp_ns in tree["lookups"]) - 1000 * 10**9

    def time(stamp_ns):
        return rospy.Time(*divmod(max(stamp_ns - origin_ns, 0), 10**9))

    buffer = tf2_py.BufferCore(rospy.Duration(10**6))
    for parent, child, stamp_ns, values, static in tree["transforms"]:
        message = TransformStamped(child_frame_id=child)
        message.header.frame_id, message.header.stamp = parent, time(stamp_ns)
        message.transform.translation = Vector3(*values[:3])
        message.transform.rotation = Quaternion(*values[3:])
        (buffer.set_transform_static if static else buffer.set_transform)(message, "test")
    for target, source, stamp_ns in tree["lookups"]:
        try:
            found = buffer.lookup_transform_core(target, source, time(stamp_ns)).transform
        except tf2_py.TransformException:
            yield None
        else:
            p, q = found.translation, found.rotation
            yield [p.x, p.y, p.z, q.x, q.y, q.z, q.w]


if __name__ == "__main__":
    print("ready", flush=True)
    for line in sys.stdin:
        print(json.dumps([list(answers(tree)) for tree in json.loads(line)]), flush=True)
