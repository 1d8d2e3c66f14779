CREATE TABLE checkpoints (thread_id, checkpoint_ns, checkpoint_id, parent_checkpoint_id, type, checkpoint);
INSERT INTO checkpoints VALUES ('t1', '', 'c1', NULL, 'json', '{"channel_values": {"messages": [{"type": "human", "content": "Where is crate 7?", "id": "1"}]}}');
INSERT INTO checkpoints VALUES ('t1', '', 'c2', 'c1', 'json', '{"channel_values": {"messages": [{"type": "ai", "content": "In bay nine.", "id": "2"}]}}');
