"""Taking a study with the keyboard alone."""

from playwright.sync_api import expect


class Keys:
    """A tester who can only press keys."""

    def __init__(self, page):
        self.page = page

    def reach(self, target):
        """Tab to a control, or to its group of radio buttons."""
        handle = target.element_handle()
        is_there = (
            "el => [document.activeElement].some(at => at === el || el.type == 'radio' && at.name == el.name)"
        )
        for _ in range(80):
            if handle.evaluate(is_there):
                return handle
            self.page.keyboard.press("Tab")
        raise AssertionError(f"Tab never reaches {target}")

    def tick(self, target):
        handle = self.reach(target)
        for _ in range(25):
            if handle.evaluate("el => el === document.activeElement"):
                break
            self.page.keyboard.press("ArrowRight")
        if not handle.is_checked():
            self.page.keyboard.press("Space")
        assert handle.is_checked()

    def press(self, name):
        self.reach(self.page.get_by_role("button", name=name))
        self.enter()

    def enter(self):
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def rate(self, count, value="5"):
        for place in range(count):
            self.tick(self.page.locator(f".stars input[value='{value}']").nth(place))

    def answer_all(self):
        for group in self.page.locator(".options").all():
            self.tick(group.locator("input").first)

    def finish(self):
        self.press("Finish")
        expect(self.page.locator("body")).to_have_attribute("data-outcome", "completed")
