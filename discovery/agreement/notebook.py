"""The former home of `frame_html`, which is now in `discovery.agreement.figures`."""

from discovery.agreement.figures import frame_html

__all__ = ["frame_html"]
