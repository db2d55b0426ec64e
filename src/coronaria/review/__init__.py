"""The local web app in which a reader accepts or corrects scans."""
