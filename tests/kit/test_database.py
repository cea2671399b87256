def test_a_failed_background_write_is_logged(database, caplog):
    database.write_later(lambda connection: connection.exec_driver_sql("SELECT 1 / nothing"))
    database.close()
    assert [record.message for record in caplog.records] == ["cache write failed"]
