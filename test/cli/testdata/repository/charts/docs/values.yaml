host: docs.example.com
