"""MkDocs hooks that let the site work with no network, and in Japanese."""

import base64
import html

import mmdr

# With the default layout, the labels of arrows overlap the boxes.
STYLE = '%%{init: {"theme": "neutral", "look": "classic", "layout": "dagre"}}%%\n'


def on_config(config):
    """Draw Mermaid diagrams at build time. The theme would fetch Mermaid from a CDN."""
    fence = {"name": "mermaid", "class": "diagram", "format": diagram}
    config.mdx_configs.setdefault("pymdownx.superfences", {})["custom_fences"] = [fence]


def diagram(source, *args, **options):
    svg = base64.b64encode(mmdr.render(STYLE + source).svg().encode()).decode()
    return f'<p><img class="diagram" alt="{html.escape(source)}" src="data:image/svg+xml;base64,{svg}"></p>'


def on_post_page(output, page, config):
    """Without its language, a browser may draw a Japanese page with Chinese forms of the kanji."""
    return output.replace('<html lang="en"', '<html lang="ja"', 1) if page.url.startswith("ja/") else output
