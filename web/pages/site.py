"""The admin site. It has pages in place of model admins, so no table can be edited as such."""

from typing import Any

from django.http import HttpRequest
from django.urls import URLPattern, path, reverse
from django.views.decorators.cache import never_cache
from unfold.sites import UnfoldAdminSite

from tenants.actors import Actor
from tenants.models import Channel, Manager
from web.pages.registry import PAGES, Section

FOLDED = {Section.CHECKS, Section.SETUP}


def actor_of(request: HttpRequest) -> Actor:
    assert isinstance(request.user, Manager)
    return Actor.of(request.user, Channel.UI)


class Console(UnfoldAdminSite):  # type: ignore[misc]
    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active  # the sign-in backend has already judged their role

    def get_urls(self) -> list[URLPattern]:
        return [
            path(page.route, (never_cache if page.public else self.admin_view)(view), name=name)
            for name, page in PAGES.items()
            for view in [page.as_view()]
        ]

    def get_sidebar_list(self, request: HttpRequest) -> list[dict[str, Any]]:
        menus = {section: self._menu(request, section) for section in Section}
        del menus[Section.ACCOUNT]
        entries = [entry for menu in menus.values() for entry in menu]
        above = [entry for entry in entries if request.path.startswith(entry["link"])]
        nearest = max(above, key=lambda entry: len(entry["link"]), default=None)
        if nearest and (
            nearest["link"] != reverse("admin:index") or nearest["link"] == request.path
        ):
            nearest["active"] = True
        return [
            {
                "title": section.label,
                "items": menu,
                "collapsible": section in FOLDED,
                "has_active": any("active" in entry for entry in menu),
            }
            for section, menu in menus.items()
            if menu
        ]

    def extra_context(self, context: dict[str, Any], request: HttpRequest) -> dict[str, Any]:
        if not context["has_permission"]:
            return context
        actor = actor_of(request)
        return {
            **context,
            "site_header": actor.tenant.name,
            "site_subheader": actor.manager and actor.manager.get_role_display(),
            "account_links": self._menu(request, Section.ACCOUNT),
            "search_url": reverse("admin:search") if PAGES["search"].allows(actor) else "",
        }

    def _menu(self, request: HttpRequest, section: Section) -> list[dict[str, Any]]:
        actor = actor_of(request)
        listed = [
            (page.menu.order, name, page)
            for name, page in PAGES.items()
            if page.menu and page.menu.section == section and page.allows(actor)
        ]
        return [
            {
                "title": page.title,
                "icon": page.icon,
                "link": reverse(f"admin:{name}"),
            }
            for _order, name, page in sorted(listed)
        ]


site = Console()
