from pathlib import Path

TABLE = (Path(__file__).parents[1] / "logs/inputs/headless-table.txt").read_text()


def paste(page, text):
    page.widget("text_area", "Or paste").set_value(text)
    return page.click("Read it")


def test_a_table_without_a_header_is_read_once_its_columns_and_user_are_picked(open_page):
    page = open_page("your_chats").upload("chats.txt", TABLE)
    assert "Which columns hold the conversation?" in page.text
    assert page.app.dataframe[0].value.iloc[0, 0] == "c0a1"
    page.set("selectbox", "Speaker", 2).set("selectbox", "Message", 4).set("selectbox", "Conversation id", 0)
    assert page.widget("button", "Read the file").disabled
    page.set("multiselect", "The user is", ["0"]).click("Read the file")
    assert "Read as CSV: 2 turns" in page.text
    assert page.widget("button", "Compare all 2")


def test_named_columns_with_a_recognised_id(open_page):
    page = open_page("your_chats").upload("a.csv", "会话id,用户提问,机器人的话\n1,在吗,在的\n2,有货吗,有")
    page.set("selectbox", "The user's message", 1).set("selectbox", "The assistant's reply", 2).click("Read the file")
    assert page.widget("button", "Compare all 2")


def test_pasted_names_ask_who_the_user_is_and_can_be_cancelled(open_page):
    page = paste(open_page("your_chats"), "Ana: Hi\nBo: Hello")
    assert "Which speaker is the user?" in page.text
    assert "Which speaker" not in page.click("Cancel").text
    paste(page, "Ana: Hi\nBo: Hello")
    page.set("multiselect", "The assistant is", ["Bo"]).click("Read the file")
    assert "Read as plain text with speakers: 1 turn" in page.text


def test_an_upload_on_compare_leads_to_the_picker(open_page):
    assert "Which columns hold the conversation?" in open_page("compare").upload("chats.txt", TABLE).text


def test_a_table_is_one_persons_only_when_the_user_says_that_it_has_no_replies(open_page):
    page = open_page("your_chats").upload("a.csv", "when,asked\n10:02,Any oil?\n10:03,And wicks?")
    assert page.set("selectbox", "The user's message", 1).widget("button", "Read the file").disabled
    page.set("selectbox", "The assistant's reply", 2).click("Read the file")
    assert "every row was read as the user's message" in page.text
