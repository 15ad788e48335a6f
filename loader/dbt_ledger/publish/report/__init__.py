"""Write the HTML report. `gather` asks the views, `document` makes one file of the answers, and page/ draws them."""
