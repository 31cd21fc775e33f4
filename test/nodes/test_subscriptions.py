from ros_support import ros_system


def test_unread_messages_do_not_keep_the_executor_awake(tmp_path):
    with ros_system(tmp_path) as ros:
        from rclpy.callback_groups import ReentrantCallbackGroup
        from std_msgs.msg import String

        from nino_pose_verify.nodes.topics.subscriptions import RELIABLE, PolledSubscription

        wake_ups, ticks = [], []

        class Counting(ReentrantCallbackGroup):
            def can_execute(self, entity):
                wake_ups.append(entity)
                return True

        subscription = PolledSubscription(ros.node, "/chatter", "std_msgs/msg/String", RELIABLE)
        publisher = ros.node.create_publisher(String, "/chatter", 1)
        ros.wait_for(publisher.get_subscription_count)
        publisher.publish(String(data="unread"))
        ros.node.create_timer(0.5, lambda: ticks.append(1), Counting())
        rounds = []
        ros.wait_for(lambda: rounds.append(1) or ticks)
        assert len(wake_ups) < 5 * len(rounds)
        assert len(subscription.take()) == 1
