from parameter_tables import PAGE, current_page


def test_the_parameter_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == current_page(), "run scripts/document-parameters"
