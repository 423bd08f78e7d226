"""View models, thumbnails and template rendering that the offline reports and the server share."""
