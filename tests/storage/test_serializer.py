from memory_core.lab.storage.storage import Table, strict_serializer


def test_stored_data_cannot_have_a_type_of_its_choice_constructed(chats):
    stored = strict_serializer().dumps_typed(Table("a", 1, 2))
    assert chats.storage.saver.serde.loads_typed(stored) == {"name": "a", "rows": 1, "size": 2}
