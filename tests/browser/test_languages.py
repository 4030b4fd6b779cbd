"""Which language a visit gets, and that it keeps it."""

from playwright.sync_api import expect

from tests import small
from tests.shown import compile_latex


def heading(app):
    return app.page.locator("h1")


def test_the_browser_chooses_until_the_switch_or_a_link_does(server, visit):
    chinese, english = visit(server, locale="zh-CN"), visit(server, locale="nl-NL")
    for app, title, lang in ((chinese, "我的数据", "zh"), (english, "Your Data", "en")):
        page = app.open("/Your_Data")
        expect(heading(app)).to_have_text(title)
        expect(page.locator("html")).to_have_attribute("lang", lang)
    upload = chinese.page.get_by_test_id("stFileUploaderDropzone").first
    expect(upload).to_contain_text("每个文件最大 200MB")

    chinese.page.get_by_test_id("stSidebar").get_by_role("radio", name="English").click()
    expect(heading(chinese)).to_have_text("Your Data")
    expect(upload).to_contain_text("200MB per file")

    english.open("/Your_Data?locale=zh")
    english.page.get_by_role("link", name="压缩率").click()
    expect(heading(english)).to_have_text("压缩率")
    english.idle()
    assert "分词器" in english.download("Markdown").decode()
    assert "Tokenizer" in english.download("CSV").decode()
    english.page.reload()
    expect(heading(english)).to_have_text("压缩率")

    expect(chinese.open("/Your_Data?locale=xx").get_by_text("Ignored in this link")).to_be_visible()


def test_a_measurement_in_chinese_fits_the_screen_and_a_paper(start_server, visit, tmp_path):
    app = visit(start_server(), locale="zh-CN", viewport={"width": 1280, "height": 800})
    page = app.open("/Your_Data?t=gpt-5&t=llama3&t=byt5")
    small.write_lines(tmp_path / "工单.txt")
    page.locator(".st-key-text-files input[type=file]").set_input_files(tmp_path / "工单.txt")
    page.get_by_role("button", name="测量并保存").click()
    page.locator(".st-key-table-lengths").wait_for()
    app.idle()
    assert not app.cut_off()
    tables = [app.download("LaTeX", each).decode() for each in page.locator('[class*="st-key-table-"]').all()]
    assert len(tables) == 2 and all("模" in table for table in tables)
    compile_latex(tables, tmp_path)
