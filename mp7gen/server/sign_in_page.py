"""The page that asks for the access token. It has no assets, since requests for them need the token too."""

from html import escape

from starlette.requests import Request

_PAGE_TEMPLATE = """<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in · mp7gen</title>
<style>
:root {{ color-scheme: light dark; font: 16px/1.4 system-ui, sans-serif; background: light-dark(#f4f2ee, #14161a); }}
main {{ max-width: 24em; margin: 12vh auto; padding: 1em; }}
label, input, button {{ display: block; box-sizing: border-box; width: 100%; font: inherit; }}
input, button {{ min-height: 44px; margin: 4px 0 12px; padding: 0 10px; border: 1px solid #888; border-radius: 6px; }}
button {{ border: 0; background: light-dark(#c2410c, #fb923c); color: light-dark(#fff, #1d1206); }}
[role=alert] {{ color: light-dark(#b3261e, #f87171); }}
</style>
<main><h1>Sign in</h1>
<p>Enter the archive's access token to open this page. If you were signed in, your sign-in has expired.
Whoever runs the archive can give you the token.</p>{error}
<form>{hidden_inputs}
<label>Access token <input name="token" type="password" autocomplete="current-password" required autofocus></label>
<button>Sign in</button></form></main></html>"""


def render_sign_in_page(request: Request, *, is_token_incorrect: bool) -> str:
    """Return a form that requests the same page again, with the token."""
    hidden_inputs = "".join(
        f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">'
        for name, value in request.query_params.multi_items()
        if name != "token"
    )
    error = '<p role="alert">The token is incorrect.</p>' if is_token_incorrect else ""
    return _PAGE_TEMPLATE.format(error=error, hidden_inputs=hidden_inputs)
