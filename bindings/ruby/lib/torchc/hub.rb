# frozen_string_literal: true

require "digest"
require "fileutils"
require "open-uri"
require "tempfile"

module Torch
  # Downloads, cached where Python keeps them.
  module Hub
    class << self
      # `destination` appears only when the whole file has arrived, and its SHA-256 starts with `hash_prefix`.
      def download_url_to_file(url, destination, hash_prefix: nil)
        Tempfile.create("download", File.dirname(destination), binmode: true) do |file|
          fetch(url, file)
          file.close
          verify(url, file.path, hash_prefix) if hash_prefix
          File.chmod(0o666 & ~File.umask, file.path)
          File.rename(file.path, destination)
        end
        nil
      end

      # With `check_hash`, the file's name holds the start of its SHA-256, as in "resnet18-f37072fd.pth".
      def load_state_dict_from_url(url, model_dir: nil, map_location: nil, check_hash: false, file_name: nil)
        name = file_name || File.basename(web_address(url).path)
        raise ArgumentError, "#{url} names no file; give file_name" if ["", "/", ".", ".."].include?(name)

        path = File.join(model_dir || File.join(dir, "checkpoints"), name)
        unless File.exist?(path)
          FileUtils.mkdir_p(File.dirname(path))
          download_url_to_file(url, path, hash_prefix: (hash_in(name) if check_hash))
        end
        Torch.load(path, map_location:)
      end

      def dir
        cache = ENV.fetch("XDG_CACHE_HOME") { File.join(Dir.home, ".cache") }
        File.join(ENV.fetch("TORCH_HOME") { File.join(cache, "torch") }, "hub")
      end

      private

      def web_address(url)
        URI(url).tap { |uri| raise ArgumentError, "#{url} is not an http or https URL" unless uri.is_a?(URI::HTTP) }
      end

      def hash_in(name) = name[/-(\h+)\./, 1] || raise(ArgumentError, "#{name} has no hash in it to check")

      def fetch(url, file)
        web_address(url).open("rb", "Accept-Encoding" => "identity") do |body|
          size = ::IO.copy_stream(body, file)
          expected = body.meta["content-length"]&.to_i
          raise Error::Io, "#{url} ended after #{size} of #{expected} bytes" if expected && size != expected
        end
      rescue OpenURI::HTTPError, SocketError, SystemCallError, IOError => e
        raise Error::Io, "cannot download #{url}: #{e.message}"
      end

      def verify(url, path, prefix)
        digest = Digest::SHA256.file(path).hexdigest
        return if digest.start_with?(prefix.downcase)

        raise Error::Value,
              "the SHA-256 of #{url} is #{digest}, not #{prefix}..."
      end
    end
  end
end
