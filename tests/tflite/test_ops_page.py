import ops_page


def test_the_page_is_current():
    assert ops_page.PATH.read_text() == ops_page.render(), ops_page.__doc__
